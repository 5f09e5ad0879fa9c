"""Charts, density ratios, fields and residuals, estimated from data."""
