"""Trees and nets laid out as plain shapes, which matplotlib or an SVG template has only to draw."""
