// A partner's program. Its first argument names a step, which tests/generated/clients.py judges.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"shop/duely"
)

func verifyCall(secret string, body []byte, headers http.Header) (call duely.RunCall, err error) {
	webhook, err := webhooks.NewWebhook(secret)
	if err != nil {
		return call, err
	}
	if err = webhook.Verify(body, headers); err != nil {
		return call, err
	}
	if err = json.Unmarshal(body, &call); err != nil {
		return call, err
	}
	if call.Type != "run" {
		return call, errors.New("not a run")
	}
	if time.Now().After(call.Deadline) {
		return call, errors.New("past its deadline")
	}
	return call, nil
}

func main() {
	ctx, step, argument := context.Background(), os.Args[1], os.Args[2]
	id, _ := uuid.Parse(argument)
	client, err := duely.NewClientWithResponses(os.Getenv("DUELY_URL"),
		duely.WithRequestEditorFn(func(_ context.Context, request *http.Request) error {
			request.Header.Set("Authorization", "Bearer "+os.Getenv("DUELY_KEY"))
			return nil
		}))
	check(err)
	plan := duely.NewSchedule{Job: "order", ExternalId: to("plan")}
	plan.Recurrence.Every = &duely.Recurrence_Every{}
	check(plan.Recurrence.Every.FromRecurrenceEvery0("P1M"))

	switch step {
	case "create":
		accepted(client.CreateJobWithResponse(ctx, nil, duely.NewJob{Name: "order", Handler: to("echo")}))
		plan.MaxRuns, plan.StartAt = to(12), to("2040-01-31T09:00")
		plan.EndAt, plan.PausedUntil = to("2042-01-01"), to("2040-06-01")
		plan.Payload, plan.Calendar = map[string]any{"price": "10.00"}, &duely.BusinessDays{Holidays: to("GB-ENG")}
		fmt.Println(accepted(client.CreateScheduleWithResponse(ctx, nil, plan)).JSON201.Id)
	case "price":
		reply, err := client.EditScheduleWithResponse(ctx, id, nil,
			duely.ScheduleChanges{Payload: map[string]any{"price": "12.00"}})
		accepted(reply, err)
	case "bulk":
		plan.Payload = map[string]any{"price": "14.00"}
		bulk := duely.NewSchedules{Schedules: []duely.NewSchedule{plan}, OnConflict: to(duely.NewSchedulesOnConflict("update"))}
		accepted(client.CreateSchedulesWithResponse(ctx, nil, bulk))
	case "clear":
		reply, err := client.EditScheduleWithBodyWithResponse(ctx, id, nil,
			"application/json", strings.NewReader(`{"max_runs": null}`))
		accepted(reply, err)
	case "edit-job":
		accepted(client.EditJobWithResponse(ctx, argument, nil, duely.JobChanges{Concurrency: to(7)}))
	case "cancel":
		filter := duely.RunFilter{ExternalId: &duely.RunFilter_ExternalId{}}
		check(filter.ExternalId.FromRunFilterExternalId0(argument))
		accepted(client.CancelRunsWithResponse(ctx, nil, filter))
	case "verify":
		var given map[string]string
		check(json.Unmarshal([]byte(argument), &given))
		headers := http.Header{}
		for name, value := range given {
			headers.Set(name, value)
		}
		body, err := io.ReadAll(os.Stdin)
		check(err)
		call, err := verifyCall(os.Getenv("SIGNING_SECRET"), body, headers)
		check(err)
		fmt.Println(call.RunId)
	default:
		log.Fatalf("there is no step %s", step)
	}
}

func accepted[Reply interface{ StatusCode() int }](reply Reply, err error) Reply {
	check(err)
	if reply.StatusCode() >= 300 {
		log.Fatalf("%s", any(reply))
	}
	return reply
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func to[T any](value T) *T { return &value }
