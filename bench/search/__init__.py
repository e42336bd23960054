"""The generator of cases in which we might lose to stock."""
