"""What every app's pages and API routes share: errors, forms, paging and template helpers."""
