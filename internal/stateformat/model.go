package stateformat

import (
	"encoding/binary"
	"errors"
)

// ModelV1 is a part "model-N": one sensor's model. Package imputer/internal/saving shows what each field means today.
type ModelV1 struct {
	Method  string
	Sensors []int
	Core    *CoreV1
	Mix     []float64 // the weights of the members, then of the forest if there is one, then of the spatial estimate
	Memory  []float64 // the residual's autocorrelation
	Leads   []CalibrationV1
	Grading *LevelModelV1
	Audit   CoverageTestV1
	Through int64
	Columns int // the steps that it was fitted on
	Error   float64
	Passed  []int // absent sensors that would have been inputs
	Kept    PanelV1
}

// Version implements [Part].
func (ModelV1) Version() uint8 { return 1 }

//nolint:revive // these are the pieces of a [ModelV1].
type (
	CoreV1 struct {
		Lag       int
		Period    float64
		Scales    []ScaleV1
		Cycles    []CycleV1
		Dynamics  DynamicsV1
		Trend     []float64
		Low, High float64
		Members   []MemberV1
		Forest    []TreeV1
		Spatial   []float64
	}
	ScaleV1 struct {
		Roots                          int
		Shift, Origin, Mean, Deviation float64
	}
	CycleV1 struct {
		Period float64
		Usual  *MatrixV1
	}
	DynamicsV1 struct {
		Start, Move *MatrixV1
		Whiten      PackedV1
	}
	PackedV1 struct {
		Rows, Cols int
		Data       []float32 // panels of 12 columns, each by rows; the last is padded with zeros
	}
	MemberV1 struct {
		Kernel   *KernelV1
		Readouts [][]float64
		Preimage *PreimageV1 // instead of both
		Share    float64
	}
	KernelV1 struct {
		Shape     int // from 0: RBF, Laplacian, linear, polynomial, sigmoid, cosine, additive χ², exponential χ²
		A         []float64
		Landmarks PackedV1
		Positive  *MatrixV1
		Norms     []float64
	}
	PreimageV1 struct {
		Values, Selves []float64
		Readouts       [][]float64
	}
	TreeV1 struct {
		Features           [16]int32
		Thresholds, Values [16]float32
	}
	CalibrationV1 struct {
		Blend  []float64
		Spread ErrorModelV1
	}
	ErrorModelV1 struct {
		Floors                     [3]float64
		Low, High, Weights, Errors []float64
	}
	LevelModelV1 struct {
		Bounds []float64
		Strong []int
		Field  LevelFieldV1
	}
	LevelFieldV1 struct {
		Prior          LevelPriorV1
		Mean           float64
		Means, Weights []float64
	}
	LevelPriorV1 struct {
		Thresholds []float64
		Scale      float64
	}
	CoverageTestV1 struct{ Earlier, Later []float64 }
	PanelV1        struct {
		Sensors []int
		Steps   []int64
		Values  []float32
	}
)

// A MatrixV1 has its data by rows. It is encoded as gonum's Dense was: a header, then the data, all little-endian.
type MatrixV1 struct {
	Rows, Cols int
	Data       []float64
}

type matrixHeader struct {
	Kind       [8]byte
	Rows, Cols int64
	_          [2]int64
}

var denseKind = [8]byte{1, 0, 0, 0, 'G', 'F', 'A', 0}

// MarshalBinary returns the encoding.
func (m MatrixV1) MarshalBinary() ([]byte, error) {
	header, err := binary.Append(nil, binary.LittleEndian, matrixHeader{Kind: denseKind, Rows: int64(m.Rows), Cols: int64(m.Cols)})
	if err != nil {
		return nil, err
	}
	return binary.Append(header, binary.LittleEndian, m.Data)
}

// UnmarshalBinary undoes MarshalBinary.
func (m *MatrixV1) UnmarshalBinary(data []byte) error {
	var h matrixHeader
	n, err := binary.Decode(data, binary.LittleEndian, &h)
	if err != nil {
		return err
	}
	*m = MatrixV1{int(h.Rows), int(h.Cols), make([]float64, (len(data)-n)/8)}
	if h.Kind != denseKind || m.Rows <= 0 || m.Cols <= 0 || m.Rows*m.Cols != len(m.Data) {
		return errors.New("a matrix does not match its header")
	}
	_, err = binary.Decode(data[n:], binary.LittleEndian, m.Data)
	return err
}
