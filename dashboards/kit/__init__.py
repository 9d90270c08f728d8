"""What the dashboards share. The files beside this folder say only what each one shows."""
