module shop

go 1.25

require (
	github.com/oapi-codegen/runtime v1.9.1
	github.com/standard-webhooks/standard-webhooks/libraries v1.3.0
)
