package worldgate_test

import (
	"testing"

	"worldgate.invalid/worldgate"
)

func TestInARollingReleaseOldRunsFinishOnOldCode(t *testing.T) {
	release := func(version string) *worldgate.Workflow[any, string] {
		return flow(func(*worldgate.Step) (string, error) { return version, nil })
	}
	env, oldCode, newCode := gateway.Env(t), release("old code"), release("new code")
	oldRun := must(oldCode.Start(t.Context(), env.Client, nil, worldgate.OnDeployment("v1")))
	newRun := must(newCode.Start(t.Context(), env.Client, nil, worldgate.OnDeployment("v2"), worldgate.OnLatest(true)))

	env.Work(worldgate.WorkerConfig{Deployment: "v2"}, newCode)
	equal(t, must(newRun.Result(t.Context())), "new code")
	eventually(t, func() bool { return depth(env).Ready == 1 })
	env.Work(worldgate.WorkerConfig{Deployment: "v1"}, oldCode)
	equal(t, must(oldRun.Result(t.Context())), "old code")
}
