package registry

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"

	"github.com/weirlab/weir/engine/httpcall"
	"github.com/weirlab/weir/engine/value"
)

type endpoint struct {
	http              *httpcall.Client
	base, contentType string
}

// An answer holds the members that Weir reads of either registry's answers.
type answer struct {
	ID int64 `json:"id"`

	Schema     string `json:"schema"`
	SchemaType string `json:"schemaType"`
	References []struct {
		Subject string `json:"subject"`
		Version int    `json:"version"`
	} `json:"references"`
	ErrorCode int `json:"error_code"`

	SchemaText     string `json:"schemaText"`
	SchemaMetadata struct {
		Name string `json:"name"`
	} `json:"schemaMetadata"`
	ResponseCode int               `json:"responseCode"`
	Entities     []json.RawMessage `json:"entities"`
}

var errNoRegistry = errors.New("the answer is not a schema registry's; check the registry's url and kind")

// withHint names the likely cause of a 404 that no missing schema explains.
func withHint(err error) error {
	if httpcall.Status(err) == http.StatusNotFound {
		return errNoRegistry
	}
	return err
}

// call makes a GET, or a POST if there is a body.
func call[T answer | int64 | []string](ctx context.Context, e endpoint, path string, body []byte) (result T, err error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	text, err := e.http.Do(ctx, method, e.base+path, http.Header{"Content-Type": {e.contentType}, "Accept": {e.contentType}}, body)
	// A refusal's body is read too, for the registry's own error code.
	jsonErr := json.Unmarshal(text, &result)
	if err == nil && jsonErr != nil {
		return result, errNoRegistry
	}
	return result, err
}

// idAt returns the big-endian number that fills data, which has 4 or 8 bytes.
func idAt(data []byte) int64 {
	if len(data) == 4 {
		return int64(int32(binary.BigEndian.Uint32(data)))
	}
	return int64(binary.BigEndian.Uint64(data))
}

func quoted(text string) []byte { return value.AppendJSONString(nil, text) }

type confluent struct{ endpoint }

func (c confluent) byPrefix(ctx context.Context, prefix []byte) (document, error) {
	if id := prefix[1:]; prefix[0] == confluentGUID {
		return c.get(ctx, fmt.Sprintf("/schemas/guids/%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
	}
	return c.get(ctx, fmt.Sprintf("/schemas/ids/%d", idAt(prefix[1:])))
}

func (c confluent) byVersion(ctx context.Context, v version) (document, error) {
	// Old events still need a version that has since been soft-deleted.
	return c.get(ctx, fmt.Sprintf("/subjects/%s/versions/%d?deleted=true", url.PathEscape(v.subject), v.number))
}

func (c confluent) get(ctx context.Context, path string) (document, error) {
	a, err := call[answer](ctx, c.endpoint, path, nil)
	switch {
	// Only a registry gives these five-digit codes. A plain 404 may come from a wrong URL.
	case a.ErrorCode/100 == http.StatusNotFound, a.ErrorCode/100 == http.StatusUnprocessableEntity:
		return document{}, ErrUnknown
	case err != nil:
		return document{}, err
	case a.Schema == "":
		return document{}, errNoRegistry
	case a.SchemaType != "" && a.SchemaType != "AVRO":
		return document{}, fmt.Errorf("%w: it is %.20s, not Avro", ErrUnknown, a.SchemaType)
	}
	doc := document{text: a.Schema}
	for _, reference := range a.References {
		doc.references = append(doc.references, version{reference.Subject, reference.Version})
	}
	return doc, nil
}

func (c confluent) hasListing(ctx context.Context) bool {
	subjects, err := call[[]string](ctx, c.endpoint, "/subjects?limit=1", nil)
	return err == nil && subjects != nil
}

func (c confluent) register(ctx context.Context, topic, text string) ([]byte, error) {
	a, err := call[answer](ctx, c.endpoint, "/subjects/"+url.PathEscape(topic)+"-value/versions", fmt.Appendf(nil, `{"schema":%s}`, quoted(text)))
	return Prefix(int32(a.ID)), err
}

type hortonworks struct{ endpoint }

const hortonEntityNotFound = 1101

// newHortonworks also takes a URL that ends in /api/v1, as the Java client does.
func newHortonworks(client *httpcall.Client, base string) hortonworks {
	base = strings.TrimSuffix(strings.TrimSuffix(base, "/api/v1/schemaregistry"), "/api/v1")
	return hortonworks{endpoint{client, base + "/api/v1/schemaregistry", "application/json"}}
}

func (h hortonworks) byPrefix(ctx context.Context, prefix []byte) (document, error) {
	if prefix[0] != hortonByNumber {
		return hortonDocument(h.get(ctx, fmt.Sprintf("/schemas/versionsById/%d", idAt(prefix[1:]))))
	}
	a, err := h.get(ctx, fmt.Sprintf("/schemasById/%d", idAt(prefix[1:9])))
	if err != nil {
		return document{}, err
	}
	return h.byVersion(ctx, version{a.SchemaMetadata.Name, int(idAt(prefix[9:]))})
}

func (h hortonworks) byVersion(ctx context.Context, v version) (document, error) {
	return hortonDocument(h.get(ctx, hortonPath(v)))
}

func hortonPath(v version) string {
	return fmt.Sprintf("/schemas/%s/versions/%d", url.PathEscape(v.subject), v.number)
}

func (h hortonworks) get(ctx context.Context, path string) (answer, error) {
	a, err := call[answer](ctx, h.endpoint, path, nil)
	switch {
	case a.ResponseCode == hortonEntityNotFound:
		return a, ErrUnknown
	case err == nil && a.SchemaText == "" && a.SchemaMetadata.Name == "":
		return a, errNoRegistry
	default:
		return a, err
	}
}

func (h hortonworks) hasListing(ctx context.Context) bool {
	a, err := call[answer](ctx, h.endpoint, "/schemaproviders", nil)
	return err == nil && a.Entities != nil
}

func hortonDocument(a answer, err error) (document, error) {
	var extension struct {
		IncludeSchemas []struct {
			Name    string `json:"name"`
			Version int    `json:"version"`
		} `json:"includeSchemas"`
	}
	// A text that is no JSON object includes nothing, and is judged when it is parsed.
	_ = json.Unmarshal([]byte(a.SchemaText), &extension)
	doc := document{text: a.SchemaText}
	for _, included := range extension.IncludeSchemas {
		doc.references = append(doc.references, version{included.Name, included.Version})
	}
	return doc, err
}

func (h hortonworks) register(ctx context.Context, topic, text string) ([]byte, error) {
	if _, err := call[int64](ctx, h.endpoint, "/schemas", fmt.Appendf(nil, `{"name":%s,"type":"avro","schemaGroup":"Kafka"}`, quoted(topic))); err != nil {
		return nil, err
	}
	number, err := call[int64](ctx, h.endpoint, "/schemas/"+url.PathEscape(topic)+"/versions", fmt.Appendf(nil, `{"schemaText":%s}`, quoted(text)))
	if err != nil {
		return nil, err
	}
	// That was the version's number, and events carry its id.
	a, err := h.get(ctx, hortonPath(version{topic, int(number)}))
	if a.ID > math.MaxInt32 {
		return binary.BigEndian.AppendUint64([]byte{hortonLongID}, uint64(a.ID)), err
	}
	return binary.BigEndian.AppendUint32([]byte{hortonID}, uint32(a.ID)), err
}
