"""What a run needs while it lives: its plan, its context, its stop and its status."""
