package imputer

import (
	"bytes"
	"io"

	"ekmcd/imputer/internal/saving"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/internal/stateformat"
)

// Save writes the model, in a format that later versions read.
func (m *Model) Save(to io.Writer) error {
	frozen, err := saving.FreezeModel(m.model)
	if err != nil {
		return err
	}
	return stateformat.Write(to, frozen)
}

// LoadModel reads what [Model.Save] wrote.
func LoadModel(from io.Reader) (*Model, error) {
	var frozen stateformat.ModelV1
	if err := stateformat.Read(from, &frozen); err != nil {
		return nil, err
	}
	m, err := saving.RestoreModel(&frozen)
	if err != nil {
		return nil, err
	}
	return &Model{m}, nil
}

// Save writes the survey.
func (s *Survey) Save(to io.Writer) error {
	frozen, err := saving.FreezeSurvey(&s.survey.Learnt)
	if err != nil {
		return err
	}
	return stateformat.Write(to, frozen)
}

// LoadSurvey reads what [Survey.Save] wrote, for use in n, which may have gained sensors or changed its lag.
func LoadSurvey(n Network, from io.Reader) (*Survey, error) {
	var frozen stateformat.SurveyV1
	if err := stateformat.Read(from, &frozen); err != nil {
		return nil, err
	}
	return &Survey{n, spatial.NewSurvey(n.spatial(), saving.RestoreSurvey(&frozen))}, nil
}

// GobEncode lets a monitor be saved within a larger state.
func (m Monitor) GobEncode() ([]byte, error) {
	var b bytes.Buffer
	err := stateformat.Write(&b, saving.FreezeMonitor(m.states))
	return b.Bytes(), err
}

// GobDecode reads what GobEncode wrote.
func (m *Monitor) GobDecode(data []byte) error {
	var frozen stateformat.MonitorV1
	err := stateformat.Read(bytes.NewReader(data), &frozen)
	m.states = saving.RestoreMonitor(frozen)
	return err
}
