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
	if m.direction != nil {
		return m.direction.save(to)
	}
	frozen, err := saving.FreezeModel(m.model)
	if err != nil {
		return err
	}
	return stateformat.Write(to, frozen)
}

// LoadModel reads what [Model.Save] wrote.
func LoadModel(from io.Reader) (*Model, error) {
	var frozen stateformat.ModelV2
	if err := stateformat.Read(from, &frozen); err != nil {
		return nil, err
	}
	if frozen.Direction != nil {
		return loadDirectionModel(frozen.Direction)
	}
	m, err := saving.RestoreModel(&frozen)
	if err != nil {
		return nil, err
	}
	return &Model{model: m}, nil
}

// Save writes the survey.
func (s *Survey) Save(to io.Writer) error {
	if s.direction != nil {
		return s.direction.save(to)
	}
	frozen, err := saving.FreezeSurvey(&s.survey.Learnt)
	if err != nil {
		return err
	}
	return stateformat.Write(to, frozen)
}

// LoadSurvey reads what [Survey.Save] wrote, for use in n, which may have gained sensors or changed its lag.
func LoadSurvey(n Network, from io.Reader) (*Survey, error) {
	var frozen stateformat.SurveyV2
	if err := stateformat.Read(from, &frozen); err != nil {
		return nil, err
	}
	if frozen.Direction != nil || n.Kind == Direction {
		return loadDirectionSurvey(n, frozen.Direction)
	}
	return &Survey{network: n, survey: spatial.NewSurvey(n.spatial(), saving.RestoreSurvey(&frozen))}, nil
}

// GobEncode lets a monitor be saved within a larger state.
func (m Monitor) GobEncode() ([]byte, error) {
	var b bytes.Buffer
	frozen := stateformat.MonitorV2{MonitorV1: saving.FreezeMonitor(m.states)}
	if m.parts != nil {
		frozen.Sine, frozen.Cosine = saving.FreezeMonitor(m.parts[0].states), saving.FreezeMonitor(m.parts[1].states)
	}
	err := stateformat.Write(&b, &frozen)
	return b.Bytes(), err
}

// GobDecode reads what GobEncode wrote.
func (m *Monitor) GobDecode(data []byte) error {
	var frozen stateformat.MonitorV2
	err := stateformat.Read(bytes.NewReader(data), &frozen)
	m.states, m.parts = saving.RestoreMonitor(frozen.MonitorV1), nil
	if len(frozen.Sine) > 0 {
		m.parts = &[2]Monitor{{states: saving.RestoreMonitor(frozen.Sine)}, {states: saving.RestoreMonitor(frozen.Cosine)}}
	}
	return err
}
