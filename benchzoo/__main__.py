from benchzoo.cli import main

raise SystemExit(main())
