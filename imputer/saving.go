package imputer

import (
	"bytes"
	"encoding/gob"
	"io"
)

// Save writes the model.
func (m *Model) Save(to io.Writer) error { return gob.NewEncoder(to).Encode(&m.m) }

// LoadModel reads what [Model.Save] wrote.
func LoadModel(from io.Reader) (*Model, error) {
	var m Model
	if err := gob.NewDecoder(from).Decode(&m.m); err != nil {
		return nil, err
	}
	m.m.Core.shareLandmarks()
	return &m, nil
}

// Save writes the survey.
func (s *Survey) Save(to io.Writer) error { return gob.NewEncoder(to).Encode(&s.s) }

// LoadSurvey reads what [Survey.Save] wrote, for use in n.
func LoadSurvey(n Network, from io.Reader) (*Survey, error) {
	var s Survey
	if err := gob.NewDecoder(from).Decode(&s.s); err != nil {
		return nil, err
	}
	return s.within(n), nil
}

// GobEncode lets a monitor be saved within a larger state.
func (m Monitor) GobEncode() ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(m.watches)
	return b.Bytes(), err
}

// GobDecode reads what GobEncode wrote.
func (m *Monitor) GobDecode(data []byte) error {
	return gob.NewDecoder(bytes.NewReader(data)).Decode(&m.watches)
}
