ports: {amqp: 5672, admin: null}
