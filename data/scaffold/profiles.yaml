# Configurations of a coding agent. `current` always means the agent files in your working tree.
profiles:
  bare: {}                 # No AGENTS.md, CLAUDE.md, skills or settings.
auth:
  env: [ANTHROPIC_API_KEY] # A trial's home is empty, so the agent needs a key. For Codex, name CODEX_API_KEY.
