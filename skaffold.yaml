apiVersion: skaffold/v4beta14
kind: Config
metadata:
  name: duely
build:
  local:
    useBuildkit: true
  artifacts:
    - image: duely
      docker:
        dockerfile: Dockerfile
deploy:
  helm:
    releases:
      - name: duely
        chartPath: charts/duely
        setValueTemplates:
          image.repository: "{{.IMAGE_REPO_duely}}"
          # An image that was not pushed has no digest.
          image.tag: "{{.IMAGE_TAG_duely}}{{with .IMAGE_DIGEST_duely}}@{{.}}{{end}}"
portForward:
  - resourceType: service
    resourceName: duely-gateway
    port: 8080
    localPort: 8080
profiles:
  # Saved files are copied into the pods, where docker/reload.sh restarts each service on them.
  - name: sync
    activation:
      - command: dev
    patches:
      - op: add
        path: /build/artifacts/0/docker/target
        value: dev
      - op: add
        path: /build/artifacts/0/sync
        value:
          manual:
            - src: "libs/**/*"
              dest: /src
            - src: "services/**/*"
              dest: /src
      - op: add
        path: /deploy/helm/releases/0/setValues
        value:
          dev.sourceSync: "true"
