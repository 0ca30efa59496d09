"""`ordiflow init`: a first config, from what the files hold."""
