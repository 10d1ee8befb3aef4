package worldgate_test

import (
	"errors"
	"net/http"
	"testing"

	"worldgate.invalid/worldgate"
	pb "worldgate.invalid/worldgate/gen/worldgate/v1"
	"worldgate.invalid/worldgate/worldgatetest"
)

func TestAManualWebhookRespondsOnceThoughItIsReplayed(t *testing.T) {
	workflow := flow(func(step *worldgate.Step) (string, error) {
		webhook := must(step.Webhook("approval", worldgate.WebhookConfig{Manual: true}))
		request := must(webhook.Receive())
		check(webhook.Respond(worldgate.WebhookResponse{Header: http.Header{"Seen": {request.Header.Get("X-Id")}}, Body: request.Body}))
		return webhook.URL, step.Sleep("linger", day)
	})
	env, ctx := gateway.Env(t), t.Context()
	stop := env.Work(worldgate.WorkerConfig{}, workflow)
	run := must(workflow.Start(ctx, env.Client, nil))
	settle(t, env)
	hooks := pb.NewHookServiceClient(env.Client.Conn())
	token := must(hooks.ListHooks(ctx, &pb.ListHooksRequest{})).Hooks[0].Token
	request := must(hooks.ResumeHook(ctx, &pb.ResumeHookRequest{
		Token: token, WebhookPart: &pb.ResumeHookRequest_Request{Request: true},
		Payload: &pb.Payload{Data: []byte(`{"request": {"method": "POST", "header": {"x-id": ["7"]}, "body": "/w=="}}`)},
	}))
	settle(t, env)
	stop()
	env.Work(worldgate.WorkerConfig{}, workflow)
	equal(t, must(worldgatetest.Result(env, run)), baseURL+"/namespaces/"+env.Config.Namespace+"/webhooks/"+token)
	var responses []string
	for _, event := range logOf(env, run.ID) {
		if event.GetHookReceived().GetResponseTo() == request.Slot {
			responses = append(responses, string(event.Payload.Data))
		}
	}
	equal(t, responses, []string{`{"response":{"status":200,"header":{"Seen":["7"]},"body":"/w=="}}`})
}

func TestATakenTokenIsAConflictUnlessItIsForced(t *testing.T) {
	workflow := worldgate.NewWorkflow("listen", func(step *worldgate.Step, force bool) (string, error) {
		hook, err := worldgate.NewHook[string](step, "room", worldgate.HookConfig{Token: "room-1", Force: force})
		if errors.Is(err, worldgate.ErrHookConflict) {
			return "taken", nil
		}
		text, err := hook.Receive(worldgate.Timeout(day))
		hook.Dispose()
		if errors.Is(err, worldgate.ErrHookConflict) {
			text = "lost"
		}
		return text, step.Sleep("linger", day)
	})
	env, ctx := gateway.Env(t, workflow), t.Context()
	owner := must(workflow.Start(ctx, env.Client, false))
	settle(t, env)
	equal(t, must(workflow.Execute(ctx, env.Client, false)), "taken")
	usurper := must(workflow.Start(ctx, env.Client, true))
	settle(t, env)
	check(env.Client.ResumeHook(ctx, "room-1", "hello"))
	equal(t, must(worldgatetest.Result(env, usurper)), "hello")
	equal(t, must(worldgatetest.Result(env, owner)), "lost")
}
