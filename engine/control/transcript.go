package control

import "errors"

// Transcript returns the control topic, from offset 0, in which some requests
// have been made and accepted. It is for running a worker without Kafka, so no
// event counts as history.
func Transcript(compile Compiler, requests ...Request) (records [][]byte, err error) {
	var catalog Catalog
	add := func(event Event) error {
		record, err := event.Encode()
		if err == nil {
			_, err = catalog.Apply(int64(len(records)), 0, record)
		}
		records = append(records, record)
		return err
	}
	for _, request := range requests {
		request.CatchesUp = true
		if err := add(Event{Request: &request}); err != nil {
			return nil, err
		}
		verdict := catalog.Judge(Judge{Compile: compile})[0]
		if verdict.Rejection != "" {
			return nil, errors.New(verdict.Rejection)
		}
		if err := add(Event{Verdict: &verdict}); err != nil {
			return nil, err
		}
	}
	return records, nil
}
