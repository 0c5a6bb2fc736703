function(hands) [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'hand-%d' % i }, data: { zone: std.extVar('zone') } } for i in std.range(1, hands)]
