package stateformat

// FileV1 is the entry of a part in a state directory's manifest.json.
type FileV1 struct {
	File     string `json:"file"`
	Revision uint64 `json:"revision"`
	CRC32C   uint32 `json:"crc32c"`
}

// Stored returns the file's name and the part's revision.
func (f FileV1) Stored() (location string, revision uint64) { return f.File, f.Revision }

// ObjectV1 is the entry of a part in a shard's manifest. The object store keeps the checksum.
type ObjectV1 struct {
	Object   string `json:"object"`
	Revision uint64 `json:"revision"`
}

// Stored returns the object's name and the part's revision.
func (o ObjectV1) Stored() (location string, revision uint64) { return o.Object, o.Revision }
