"""textsim's jobs as its peers do them: in this process, as commands and behind a server."""
