# The settings of every container in compose.yaml. docs/reference/configuration.md has the keys, and docs/operate/deploy.md the steps after an edit.
# A new agent also needs its name in compose.yaml, at the operator and at the gateway.
agents:
  planner: {}
  coder: {}
edges: ["planner -> coder"]
gateway:
  listen: "0.0.0.0:8787"
  # With no upstream, the gateway serves only /audit and /verdicts.
  # upstream: { baseUrl: "https://api.openai.com/v1", apiKeyEnv: UPSTREAM_API_KEY }
