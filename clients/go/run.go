package worldgate

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
)

// A Run is a handle on one run of a workflow whose output is an O.
type Run[O any] struct {
	ID     string
	client *Client
}

// Status is where a run stands.
type Status string

// A run is finished once it is completed, failed or cancelled.
const (
	StatusPending   Status = "pending"
	StatusRunning   Status = "running"
	StatusCompleted Status = "completed"
	StatusFailed    Status = "failed"
	StatusCancelled Status = "cancelled"
)

// Result waits for the run to finish. If it failed the error is a [*RunFailedError], and if it was
// cancelled, [ErrRunCancelled]. The run goes on when ctx ends.
func (r *Run[O]) Result(ctx context.Context) (O, error) { return r.resultFrom(ctx, nil) }

func (r *Run[O]) resultFrom(ctx context.Context, run *pb.Run) (none O, _ error) {
	for {
		switch run.GetStatus() {
		case pb.RunStatus_RUN_STATUS_COMPLETED:
			return decode[O](run.Output)
		case pb.RunStatus_RUN_STATUS_FAILED:
			return none, &RunFailedError{r.ID, decodeFailure(run.Error)}
		case pb.RunStatus_RUN_STATUS_CANCELLED:
			return none, fmt.Errorf("%w: %s", ErrRunCancelled, cmp.Or(run.CancelReason, "no reason was given"))
		}
		response, err := r.client.runs.WaitRun(ctx, &pb.WaitRunRequest{RunId: r.ID, Wait: durationpb.New(longPoll)})
		if err != nil {
			return none, err
		}
		run = response.Run
	}
}

func (r *Run[O]) view(ctx context.Context) (*pb.Run, error) {
	response, err := r.client.runs.GetRun(ctx, &pb.GetRunRequest{RunId: r.ID, OmitPayloads: true})
	return response.GetRun(), err
}

// Status reads where the run stands.
func (r *Run[O]) Status(ctx context.Context) (Status, error) {
	run, err := r.view(ctx)
	if err != nil {
		return "", err
	}
	return Status(strings.ToLower(strings.TrimPrefix(run.Status.String(), "RUN_STATUS_"))), nil
}

// Attributes reads the run's attributes.
func (r *Run[O]) Attributes(ctx context.Context) (Attributes, error) {
	run, err := r.view(ctx)
	return run.GetAttributes(), err
}

// SetAttributes sets some of the run's attributes and deletes others.
func (r *Run[O]) SetAttributes(ctx context.Context, set Attributes, deleted ...string) error {
	_, err := r.client.runs.SetAttributes(ctx, &pb.SetAttributesRequest{RunId: r.ID, Changes: attributeChanges(set, deleted)})
	return err
}

// SendEvent gives the run an event, which is kept until [WaitForEvent] takes it.
func (r *Run[O]) SendEvent(ctx context.Context, name string, value any, options ...EventOption) error {
	payload, err := r.client.encode(ctx, value)
	if err != nil {
		return err
	}
	acking := option[Acking](options)
	_, err = r.client.runs.SendEvent(ctx, &pb.SendEventRequest{
		RunId: r.ID, Name: name, Payload: payload,
		RequestId: cmp.Or(string(option[ID](options)), acking.id), AckLeaseToken: acking.token(),
	})
	return acking.settled(err)
}

// Cancel ends the run and its children, and the contexts of their running steps.
func (r *Run[O]) Cancel(ctx context.Context, reason string) error {
	_, err := r.client.runs.CancelRun(ctx, &pb.CancelRunRequest{RunId: r.ID, Reason: reason})
	return err
}

// Retry reopens a failed run at the step that failed. Earlier results are reused.
func (r *Run[O]) Retry(ctx context.Context) error {
	_, err := r.client.runs.RetryRun(ctx, &pb.RetryRunRequest{RunId: r.ID})
	return err
}
