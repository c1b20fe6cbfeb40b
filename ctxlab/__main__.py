from ctxlab.cli import main

raise SystemExit(main())
