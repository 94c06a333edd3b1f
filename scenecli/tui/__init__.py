"""The dashboard: screens over `Project`, and jobs as `scene` processes of their own."""
