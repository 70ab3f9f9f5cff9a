package imputer

import (
	"bytes"
	"fmt"
	"io"

	"ekmcd/imputer/internal/circular"
	"ekmcd/internal/stateformat"
)

// saveParts returns what the Save methods of a direction's parts write.
func saveParts[Part interface{ Save(to io.Writer) error }](speed circular.Speed, parts ...Part) (*stateformat.DirectionV2, error) {
	saved := &stateformat.DirectionV2{SpeedQuantity: speed.Other, TypicalSpeed: speed.Typical}
	for _, part := range parts {
		var b bytes.Buffer
		if err := part.Save(&b); err != nil {
			return nil, err
		}
		saved.Parts = append(saved.Parts, b.Bytes())
	}
	return saved, nil
}

func loadSpeed(saved *stateformat.DirectionV2) circular.Speed {
	return circular.Speed{Other: saved.SpeedQuantity, Typical: saved.TypicalSpeed}
}

func (d *directionModel) save(to io.Writer) error {
	saved, err := saveParts(d.speed, d.parts[:]...)
	if err != nil {
		return err
	}
	return stateformat.Write(to, &stateformat.ModelV2{Direction: saved})
}

func loadDirectionModel(saved *stateformat.DirectionV2) (_ *Model, err error) {
	d := &directionModel{speed: loadSpeed(saved)}
	if len(saved.Parts) != len(d.parts) {
		return nil, fmt.Errorf("a direction's model has %d parts", len(saved.Parts))
	}
	for p, part := range saved.Parts {
		d.parts[p], err = LoadModel(bytes.NewReader(part))
		if err != nil {
			return nil, err
		}
	}
	return &Model{direction: d}, nil
}

func (d *directionSurvey) save(to io.Writer) error {
	surveys := d.parts[:]
	if d.checks[0] != nil {
		surveys = append(surveys, d.checks[:]...)
	}
	saved, err := saveParts(d.history.Speed, surveys...)
	if err != nil {
		return err
	}
	return stateformat.Write(to, &stateformat.SurveyV2{Direction: saved})
}

func loadDirectionSurvey(n Network, saved *stateformat.DirectionV2) (_ *Survey, err error) {
	if saved == nil || n.Kind != Direction || len(saved.Parts) != 2 && len(saved.Parts) != 4 {
		return nil, fmt.Errorf("the survey is not of a network of the kind %s", n.Kind)
	}
	var surveys [4]*Survey
	for p, part := range saved.Parts {
		surveys[p], err = LoadSurvey(n.part(p >= 2), bytes.NewReader(part))
		if err != nil {
			return nil, err
		}
	}
	d := &directionSurvey{parts: [2]*Survey(surveys[:2]), checks: [2]*Survey(surveys[2:])}
	return d.survey(n, loadSpeed(saved)), nil
}
