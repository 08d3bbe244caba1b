"""The bundled protocols. This folder is installed as `dialogue.specs`."""
