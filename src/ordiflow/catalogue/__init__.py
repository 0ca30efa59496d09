"""Every method, as data: the config schema, the docs and the Methods section all read these rows."""
