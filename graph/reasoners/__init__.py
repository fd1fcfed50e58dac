"""The judgement behind the agent's nodes."""
