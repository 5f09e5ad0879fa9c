"""Charts, fields, brackets, residuals and curvature, exact and estimated."""
