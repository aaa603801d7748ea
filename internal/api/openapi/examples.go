package openapi

import (
	_ "embed"
	"maps"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

//go:embed examples.yaml
var examplesFile []byte

// Example is one request and its reply. A test plays all of them in order to a new server, and records the replies.
type Example struct {
	Operation string `yaml:"operation"`
	// Request is a method and a target. In it and in the body, a name such as $id stands for that field of the last
	// reply that had one.
	Request string `yaml:"request"`
	Body    string `yaml:"body,omitempty"`
	Status  int    `yaml:"status"`
	Reply   string `yaml:"reply,omitempty"`
}

// Examples returns the examples, in their order.
func Examples() (all []Example, err error) {
	err = yaml.Unmarshal(examplesFile, &all)
	return all, err
}

func addExamples(document *huma.OpenAPI) error {
	examples, err := Examples()
	if err != nil {
		return err
	}
	operations := map[string]*huma.Operation{}
	for _, path := range document.Paths {
		for _, op := range []*huma.Operation{path.Get, path.Post, path.Put, path.Patch, path.Delete} {
			if op != nil {
				operations[op.OperationID] = op
			}
		}
	}
	for _, example := range examples {
		if op := operations[example.Operation]; op != nil {
			example.addTo(op)
		}
	}
	return nil
}

// addTo replaces the operation's request and reply by copies, as several operations may share them.
func (e Example) addTo(op *huma.Operation) {
	if e.Body != "" && op.RequestBody != nil {
		op.RequestBody = new(*op.RequestBody)
		op.RequestBody.Content = e.withExample(op.RequestBody.Content, e.Body)
	}
	status := strconv.Itoa(e.Status)
	if reply := op.Responses[status]; e.Reply != "" && reply != nil {
		op.Responses = maps.Clone(op.Responses)
		op.Responses[status] = new(*reply)
		op.Responses[status].Content = e.withExample(reply.Content, e.Reply)
	}
}

func (e Example) withExample(content map[string]*huma.MediaType, text string) map[string]*huma.MediaType {
	content = maps.Clone(content)
	for mediaType, described := range content {
		example := &huma.Example{Summary: e.Request, Value: text}
		if mediaType == "application/json" || mediaType == "application/merge-patch+json" {
			example.Value = jsontext.Value(text)
		}
		content[mediaType] = &huma.MediaType{Schema: described.Schema, Examples: map[string]*huma.Example{"example": example}}
	}
	return content
}
