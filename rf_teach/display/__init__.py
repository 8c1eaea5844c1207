"""What diagrams, plots and widgets share: colors, HTML, fonts, formatting and source listings."""
