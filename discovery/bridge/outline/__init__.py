"""What the regimes show before any mechanism is fitted: targets, an order and a screen."""
