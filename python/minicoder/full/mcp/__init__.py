"""Tools, resources and prompts that other programs offer through the Model Context Protocol."""
