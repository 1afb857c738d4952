import sys

from corpick.cli.main import main

sys.exit(main())
