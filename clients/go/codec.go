package worldgate

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
	"worldgate.invalid/worldgate/internal/exchange"
)

func encode(value any, info *pb.GetInfoResponse) (*pb.Payload, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, fmt.Errorf("worldgate: cannot encode the value: %w", err)
	}
	data := bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
	if uint64(len(data)) > info.MaxPayloadBytes {
		return nil, exchange.TooLarge("value", len(data), "max_payload_bytes", info.MaxPayloadBytes)
	}
	return &pb.Payload{Data: data, ContentType: "application/json"}, nil
}

// decode puts a json.Number in an `any`, since a float64 would round large integers.
func decode[T any](payload *pb.Payload) (value T, err error) {
	if len(payload.GetData()) == 0 {
		return value, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(payload.Data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return *new(T), fmt.Errorf("worldgate: cannot decode the value: %w", err)
	}
	return value, nil
}

// Bytes is a []byte that can also be read from Python, whose base64 has the URL-safe alphabet.
type Bytes []byte

// UnmarshalText reads base64 of either alphabet.
func (b *Bytes) UnmarshalText(text []byte) (err error) {
	*b, err = base64.StdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(string(text)))
	return err
}
