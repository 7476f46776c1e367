// Runs kafkajs consumers, and executes commands from standard input until EOF.

import { createInterface } from 'node:readline'
import { FaultyConsumer } from './consumer.mjs'
import { write } from './wire.mjs'

/** @typedef {import('./wire.mjs').Command} Command */

const REPORT_EVERY_MS = 100

/** @type {Map<string, FaultyConsumer>} */
const consumers = new Map()
/** @type {Map<string, string>} */
const reported = new Map()

function report() {
  for (const [client, { state }] of consumers) {
    const text = JSON.stringify(state)
    if (text !== reported.get(client)) {
      reported.set(client, text)
      write({ client, state })
    }
  }
}

/** @param {Command} command */
async function execute(command) {
  const consumer = consumers.get(command.client)
  if (command.op === 'ping') return
  if (command.op === 'start_consumer') {
    if (consumer) throw new Error('the client id is in use')
    consumers.set(command.client, await FaultyConsumer.start(command))
  } else if (!consumer) {
    throw new Error('no such client')
  } else if (command.op === 'close') {
    await consumer.close()
    report()
    consumers.delete(command.client)
  } else {
    consumer.execute(command)
  }
}

/** @param {Command} command */
async function answer(command) {
  const error = await execute(command).then(() => '', String)
  report()
  write({ ack: command.seq, error })
}

// By default, one consumer's stray rejection would end all the others.
process.on('unhandledRejection', error => console.error(error))
setInterval(report, REPORT_EVERY_MS)

/** @type {Promise<void>[]} */
const answers = []
for await (const line of createInterface({ input: process.stdin })) {
  answers.push(answer(JSON.parse(line)))
}
await Promise.all(answers)
await Promise.all([...consumers.values()].map(consumer => consumer.close()))
report()
process.exit()
