"""The JSON documents, which commands and the API share. Their keys are public."""
