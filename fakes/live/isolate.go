package live

import (
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/weirlab/weir/generators"
)

// isolatingTraces is how many trace indexes the added first step takes.
const isolatingTraces = 2

// isolate gives a valid trigger another id, and a first step that keeps generated
// traffic out. A holdout keeps the groups that the trigger's own id gives.
func isolate(text, id, newID string) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", err
	}
	root := document.Content[0]
	*member(root, "id") = *scalar(newID)
	steps := member(root, "steps")
	for _, step := range steps.Content {
		if len(step.Content) == 2 && step.Content[0].Value == "holdout" {
			if salt := member(step.Content[1], "salt"); salt.Kind == 0 {
				*salt = *scalar(id)
			}
		}
	}
	filter := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar("filter"), scalar(fmt.Sprintf("not (key() matches %q)", generators.StrangerPattern))}}
	*steps = yaml.Node{Kind: yaml.SequenceNode, Content: append([]*yaml.Node{filter}, steps.Content...)}
	isolated, err := yaml.Marshal(&document)
	return string(isolated), err
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// member returns the value of a map's key, which it adds if need be.
func member(n *yaml.Node, key string) *yaml.Node {
	for i := 0; i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return n.Content[i+1]
		}
	}
	n.Content = append(n.Content, scalar(key), &yaml.Node{})
	return n.Content[len(n.Content)-1]
}
