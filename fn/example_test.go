package fn_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/preadmit/preadmit/fn"
)

const settings = `apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  release: 1.10 # not 1.1
`

func ExampleNormalize() {
	// The text is its author's own, and no tool's output, so its numbers may be quoted as they are spelled.
	config := fn.Config{KubeVersion: "1.34", Enable: []string{"repair/quote"}}
	result, err := fn.Normalize(context.Background(), []byte(settings), config)
	if err != nil {
		log.Fatal(err)
	}
	for _, record := range result.Records {
		fmt.Println("#", record.Rule, record.Object, record.Field)
	}
	fmt.Print(string(result.Output))
	// Output:
	// # repair/quote ConfigMap settings data.release
	// apiVersion: v1
	// kind: ConfigMap
	// metadata:
	//   name: settings
	// data:
	//   release: "1.10" # not 1.1
}

func ExampleFilter() {
	err := kio.Pipeline{
		Inputs:  []kio.Reader{&kio.ByteReader{Reader: strings.NewReader(settings)}},
		Filters: []kio.Filter{fn.Filter{Config: fn.Config{Enable: []string{"repair/quote"}}}},
		Outputs: []kio.Writer{kio.ByteWriter{Writer: os.Stdout}},
	}.Execute()
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// apiVersion: v1
	// kind: ConfigMap
	// metadata:
	//   name: settings
	// data:
	//   release: "1.10" # not 1.1
}
