"""The page. It reaches the agent only through the API, as any other client would."""
