from artemis_host.cli import main

raise SystemExit(main())
