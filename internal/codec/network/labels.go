package network

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/millrace/millrace/internal/codec/native"
	"github.com/millrace/millrace/post"
)

// labelList is the "labels" that Millrace adds to X's and Gnip's formats. Any shape but a list of strings is none.
type labelList []string

func (l *labelList) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	if err == nil && unmarshal(value, (*[]string)(l)) != nil {
		*l = nil
	}
	return err
}

// lenientBool is true only for JSON's true, so that a mark of an odd type costs no post.
type lenientBool bool

func (t *lenientBool) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	*t = value.Kind() == 't'
	return err
}

// setLabels gives p its labels, and [post.LabelSensitive] if it is marked so and no other label says as much.
func setLabels(p *post.Post, labels []string, sensitive lenientBool) {
	for _, label := range labels {
		label = strings.ToLower(strings.TrimSpace(label))
		if label != "" && len(p.Labels) < native.MaxLabels-2 && !slices.Contains(p.Labels, label) {
			p.Labels = append(p.Labels, label) // there is room left for the two that Millrace may add
		}
	}
	if bool(sensitive) && !p.Sensitive() {
		p.Labels = append(p.Labels, post.LabelSensitive)
	}
}

// selfLabels are those that the author of a Bluesky record put on it. Other apps give "labels" shapes of their own.
func selfLabels(raw jsontext.Value) []string {
	var labels struct {
		Values []struct {
			Value string `json:"val"`
		} `json:"values"`
	}
	if raw == nil || unmarshal(raw, &labels) != nil {
		return nil
	}
	names := make([]string, len(labels.Values))
	for i, label := range labels.Values {
		names[i] = label.Value
	}
	return names
}
