apiVersion: v1
kind: Pod
metadata:
  {{- include "duely.metadata" (list . "test") | nindent 2 }}
  annotations:
    helm.sh/hook: test
spec:
  {{- include "duely.pod" (list . 10001) | nindent 2 }}
  restartPolicy: Never
  containers:
    - name: test
      {{- include "duely.image" . | nindent 6 }}
      {{- include "duely.confined" false | nindent 6 }}
      command:
        - python
        - -c
        - |
          {{- .Files.Get "files/check.py" | nindent 10 }}
      env:
        - {name: DUELY_URL, value: "http://{{ include "duely.name" (list . "gateway") }}:8080"}
        {{- include "duely.secretEnv" (list "DUELY_ADMIN_TOKEN" (include "duely.tokensSecret" .) "admin-token") | nindent 8 }}
      resources: {{ toJson .Values.tick.resources }}
