"""Results for people to read, shared by the command line and the web page."""
