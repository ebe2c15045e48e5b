"""From successive frames to the joints of people with ids."""
