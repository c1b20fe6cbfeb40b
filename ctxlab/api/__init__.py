"""All that is particular to the Messages API and its SDK. Nothing here knows what a session is.

messages.py, options.py     check what a caller hands in
responses.py, refusals.py   read what the API sends back
client.py, bridge.py        make one call, with a sync or an async client
middleware.py               the SDK hook behind `Session.wrap`
markers.py                  place the prompt cache's markers
budget.py                   the spending cap
summarizer.py               a model as summariser
"""
