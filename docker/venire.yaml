# What compose.yaml founds its cluster with. Every key is in docs/configuration.md.
# A new agent also needs its name in compose.yaml, at the operator and at the gateway.
agents:
  planner: {}
  coder: {}
edges: ["planner -> coder"]
gateway:
  listen: "0.0.0.0:8787"
  # With no upstream, the gateway serves only /audit and /verdicts.
  # upstream: { baseUrl: "https://api.openai.com/v1", apiKeyEnv: UPSTREAM_API_KEY }
