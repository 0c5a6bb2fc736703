# The aliases stand in for 300 KiB of real content.
apiVersion: example.com/v1
kind: Site
metadata:
  name: storefront
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
spec:
  row: &row "<tr><td>&nbsp;</td><td>&nbsp;</td><td>&nbsp;</td><td>&nbsp;</td><td>&nbsp;</td></tr>\
    <tr><td>&nbsp;</td><td>&nbsp;</td><td>&nbsp;</td><td>&nbsp;</td><td>&nbsp;</td></tr>"
  table: &table [*row, *row, *row, *row, *row, *row, *row, *row, *row, *row]
  page: &page [*table, *table, *table, *table, *table, *table, *table, *table]
  pages: [*page, *page, *page, *page, *page, *page, *page]
# want: info metadata.annotations[argocd.argoproj.io/sync-options]
