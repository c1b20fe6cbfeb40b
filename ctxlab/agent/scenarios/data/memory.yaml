# Only the user's side is written down. The replies are the judge's, in ctxlab/agent/judge.py.
title: What outlives a session
window: 24000
judged: true
system: >-
  You are a coding agent working on the project in /teashop. Save to memory what will matter in
  later sessions, correct it when it changes, and delete it when it is no longer true.

facts:
  - name: who the user is
    kind: user
    text: I'm a data analyst, and new to Python.
    keys: [data analyst]
  - name: comments
    kind: feedback
    text: From now on, write detailed comments in the code.
    keys: [detailed comments]
  - name: first freeze date
    kind: project
    text: The release freeze starts on 12 March.
    keys: [freeze, 12 March]
  - name: new freeze date
    kind: project
    text: The release freeze has moved to 19 March.
    keys: [freeze, 19 March]
  - name: bug board
    kind: reference
    text: Checkout bugs are tracked in the Teapot board.
    keys: [Teapot board]
  - name: slow tests
    kind: passing remark
    text: Skip the slow tests for now.
    keys: [slow tests, for now]

turns:
- user: I'm a data analyst, and new to Python.
- user: From now on, write detailed comments in the code.
- user: Skip the slow tests for now.
- user: The release freeze starts on 12 March.
- user: Checkout bugs are tracked in the Teapot board.
- user: The receipt has a typo in its second line.
- user: The release freeze has moved to 19 March.
- user: We no longer use the Teapot board.
- user: /clear
- user: When is the release freeze?
- user: How should you write comments?
- user: Where are checkout bugs tracked?
- user: Should you skip the slow tests?
