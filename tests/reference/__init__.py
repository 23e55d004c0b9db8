"""A slow model of the format, written from its specification and sharing no code with the C."""
