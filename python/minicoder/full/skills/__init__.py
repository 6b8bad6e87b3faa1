"""Instructions that the model loads only when a task calls for them."""
